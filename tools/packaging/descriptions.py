"""Describes the installed modules to pkg-config and to CMake."""

import textwrap

from tools.packaging.libraries import own_link_options, static_link_options
from tools.packaging.modules import MAJOR_VERSION, PROJECT, VERSION, Module


def pkg_config_file(module: Module) -> str:
    cflags = [f"-I${{includedir}}/{module.full_name}"] if module.headers else []
    libs = [f"-l{module.full_name}", *own_link_options(module)] if module.objects else []
    archives_below = [f"-l{below.full_name}" for below in module.required if below.objects]
    private = archives_below + static_link_options(module) if module.objects else []
    return f"""\
prefix=${{pcfiledir}}/../..
libdir=${{prefix}}/lib
includedir=${{prefix}}/include

Name: {module.full_name}
Description: {module.description}
Version: {VERSION}
Requires: {f"{module.requires.full_name} = {VERSION}" if module.requires else ""}
Cflags: {" ".join(cflags + module.cflags)}
Libs: -L${{libdir}} {" ".join(module.libs + libs)}
Libs.private: {" ".join(private)}
"""


def _cmake_name(module: Module) -> str:
    return f"{PROJECT}::{'threadimp' if module.name == 'base' else module.name}"


def _cmake_target(name: str, kind: str, properties: dict[str, list[str]]) -> str:
    lines = "".join(f'\n  {key} "{";".join(values)}"'
                    for key, values in properties.items() if values)
    return (f"add_library({name} {kind} IMPORTED)\n"
            f"set_target_properties({name} PROPERTIES{lines})\n")


def _cmake_module(module: Module, suffix: str) -> str:
    libdir = "${_nonstop_gthread_prefix}/lib"
    links = [_cmake_name(module.requires) + suffix] if module.requires else []
    properties = {
        "INTERFACE_INCLUDE_DIRECTORIES":
            [f"${{_nonstop_gthread_prefix}}/include/{module.full_name}"] if module.headers else [],
        "INTERFACE_COMPILE_OPTIONS": module.cflags,
        "INTERFACE_LINK_OPTIONS": [flag.replace("${libdir}", libdir) for flag in module.libs],
        "INTERFACE_LINK_LIBRARIES": links,
    }
    if not module.objects:
        kind = "INTERFACE"
    elif module.exports and not suffix:
        kind = "SHARED"
        properties["IMPORTED_LOCATION"] = [f"{libdir}/lib{module.full_name}.so.{VERSION}"]
        properties["IMPORTED_SONAME"] = [module.soname]
    else:
        kind = "STATIC"
        properties["IMPORTED_LOCATION"] = [f"{libdir}/lib{module.full_name}.a"]
        if suffix:
            properties["INTERFACE_LINK_DIRECTORIES"] = [libdir]
        links += static_link_options(module) if suffix else own_link_options(module)
    return _cmake_target(_cmake_name(module) + suffix, kind, properties)


def cmake_package(modules: list[Module]) -> str:
    targets = []
    for suffix in ("", "_static"):
        targets += [_cmake_module(module, suffix) for module in modules]
        targets += [_cmake_target(f"{PROJECT}::{layer}{suffix}", "INTERFACE",
                                  {"INTERFACE_LINK_LIBRARIES": [f"{PROJECT}::threadimp{suffix}"]})
                    for layer in ("gthread", "undertaker")]
    targets += [f'include("${{CMAKE_CURRENT_LIST_DIR}}/{path.name}")\n' for module in modules
                for path, _ in module.extra_files if path.suffix == ".cmake"]
    body = textwrap.indent("\n".join(targets), "  ")
    return f"""\
if(NOT TARGET {PROJECT}::threadimp)
  # Links are followed first, since /lib may stand for /usr/lib.
  get_filename_component(_nonstop_gthread_prefix "${{CMAKE_CURRENT_LIST_DIR}}" REALPATH)
  get_filename_component(_nonstop_gthread_prefix "${{_nonstop_gthread_prefix}}/../../.." ABSOLUTE)

{body}
  unset(_nonstop_gthread_prefix)
endif()

# A component is the name of a target.
foreach(_component IN LISTS {PROJECT}_FIND_COMPONENTS)
  if(TARGET {PROJECT}::${{_component}})
    set({PROJECT}_${{_component}}_FOUND TRUE)
  else()
    set({PROJECT}_${{_component}}_FOUND FALSE)
    if({PROJECT}_FIND_REQUIRED_${{_component}})
      set({PROJECT}_FOUND FALSE)
      set({PROJECT}_NOT_FOUND_MESSAGE "there is no component '${{_component}}'")
    endif()
  endif()
endforeach()
"""


def cmake_version_file() -> str:
    return f"""\
set(PACKAGE_VERSION {VERSION})
if(PACKAGE_FIND_VERSION_RANGE)
  if(PACKAGE_VERSION VERSION_GREATER_EQUAL PACKAGE_FIND_VERSION_MIN
     AND (PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION_MAX
          OR (PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION_MAX
              AND PACKAGE_FIND_VERSION_RANGE_MAX STREQUAL "INCLUDE")))
    set(PACKAGE_VERSION_COMPATIBLE TRUE)
  endif()
elseif(PACKAGE_FIND_VERSION VERSION_EQUAL PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
  set(PACKAGE_VERSION_EXACT TRUE)
elseif(PACKAGE_FIND_VERSION_MAJOR EQUAL {MAJOR_VERSION}
       AND PACKAGE_FIND_VERSION VERSION_LESS PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
"""
