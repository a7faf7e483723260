"""The installable modules: what modules.ini says of each, and what Bazel builds for it."""

from __future__ import annotations

import configparser
import json
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

PROJECT = "nonstop-gthread"
ROOT = Path(__file__).resolve().parents[2]
VERSION: str = re.findall(r'version = "(.*)"', (ROOT / "MODULE.bazel").read_text())[0]
MAJOR_VERSION = VERSION.split(".")[0]


@dataclass
class Module:
    name: str
    description: str
    targets: list[str]
    exports: list[Path]
    export_targets: list[str]  # build() adds their outputs to `exports`.
    headers: list[Path]
    requires: Module | None
    cflags: list[str]
    libs: list[str]
    files: list[tuple[str, str]]
    # These come from build().
    objects: list[Path] = field(default_factory=list)
    link_options: list[str] = field(default_factory=list)
    extra_files: list[tuple[Path, str]] = field(default_factory=list)

    @property
    def full_name(self) -> str:
        """The name of its library, its include folder and its pkg-config module."""
        return PROJECT if self.name == "base" else f"{PROJECT}-{self.name}"

    @property
    def soname(self) -> str:
        return f"lib{self.full_name}.so.{MAJOR_VERSION}"

    @property
    def required(self) -> list[Module]:
        """Every module below this one, nearest first."""
        return [self.requires, *self.requires.required] if self.requires else []


def _paths(patterns: str) -> list[Path]:
    return [path for pattern in patterns.split() for path in sorted(ROOT.glob(pattern))]


def _settings() -> dict[str, dict[str, str]]:
    settings: dict[str, dict[str, str]] = {"base": {}}
    for build_file in _paths("threadimp/personality/*/BUILD"):
        folder = build_file.parent.relative_to(ROOT)
        if folder.name == "common":
            continue
        settings[folder.name] = {
            "description": f"The {folder.name} personality of {PROJECT}",
            "targets": f"//{folder}",
            "exports": f"{folder}/exports.txt",
            "headers": f"{folder}/**/include",
        }
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(Path(__file__).with_suffix(".ini").read_text())
    for name in parser.sections():
        settings.setdefault(name, {}).update(parser[name])
    return settings


def declared() -> list[Module]:
    """Every module, each after the one that it requires."""
    modules: dict[str, Module] = {}
    for name, values in _settings().items():
        requires = values.pop("requires", "base")
        files = values.pop("files", "").split()
        exports = values.pop("exports", "").split()
        modules[name] = Module(
            name=name,
            description=values.pop("description"),
            targets=values.pop("targets", "").split(),
            exports=_paths(" ".join(source for source in exports if source[:2] != "//")),
            export_targets=[source for source in exports if source[:2] == "//"],
            headers=_paths(values.pop("headers", "")),
            requires=modules[requires] if requires else None,
            cflags=values.pop("cflags", "").split(),
            libs=values.pop("libs", "").split(),
            files=list(zip(files[::2], files[1::2])),
        )
        if values or len(files) % 2:
            raise ValueError(f"modules.ini: [{name}] has a bad {', '.join(values) or 'files'}")
    return list(modules.values())


def _build_manifests(targets: list[str],
                     options: list[str]) -> tuple[Path, dict[str, dict[str, list[str]]]]:
    options = [*options, "--ui_event_filters=-info", "--show_result=0"]
    subprocess.run(["bazel", "build", *options, "--output_groups=manifest",
                    "--aspects=//tools/packaging:manifest.bzl%manifest", *targets],
                   cwd=ROOT, check=True)
    outputs = Path(subprocess.check_output(["bazel", "info", *options, "bazel-bin"],
                                           cwd=ROOT, text=True).rstrip("\n"))
    manifests = {}
    for target in targets:
        package, _, name = target.removeprefix("//").partition(":")
        path = outputs / package / f"{name or Path(package).name}.manifest.json"
        manifests[target] = json.loads(path.read_text())
    return outputs.parents[2], manifests


def build(options: list[str]) -> list[Module]:
    """Every module, built with these Bazel options."""
    modules = declared()
    targets = [target for module in modules for target in module.targets + module.export_targets]
    targets += [source for module in modules for source, _ in module.files if source[:2] == "//"]
    execution_root, manifests = _build_manifests(targets, options)

    def gathered(key: str, targets: list[str]) -> list[str]:
        return [item for target in targets for item in manifests[target][key]]

    for module in modules:
        below = {path for required in module.required for path in required.objects}
        objects = dict.fromkeys(execution_root / p for p in gathered("objects", module.targets))
        module.objects = [path for path in objects if path not in below]
        module.exports += [execution_root / p for p in gathered("outputs", module.export_targets)]
        module.link_options = gathered("link_options", module.targets)
        module.cflags += dict.fromkeys(f"-D{name}" for name in gathered("defines", module.targets))
        for source, folder in module.files:
            paths = ([execution_root / path for path in manifests[source]["outputs"]]
                     if source in manifests else _paths(source))
            module.extra_files += [(path, folder) for path in paths]
    return modules
