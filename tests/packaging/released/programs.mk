# Builds the release's samples and suites as a user would, through pkg-config and its installed
# prefix. It runs in the release's tree, and puts each program where the release's tests expect it.

here := $(dir $(lastword $(MAKEFILE_LIST)))
package := tests/threadimp
personality := $(package)/personality

module = nonstop-gthread
CPPFLAGS = -w -I$(here)internal -I. $(shell pkg-config --cflags $(module))
CFLAGS = -O2
# Unoptimised, a program keeps every call and every inline function that the headers give it.
CXXFLAGS = -std=c++20 -DBOOST_TEST_DYN_LINK -pthread
LDLIBS = $(shell pkg-config --libs $(module)) -pthread

all:

%.c.o: %.c; $(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@
%.cc.o: %.cc; $(CXX) $(CPPFLAGS) $(CXXFLAGS) -c $< -o $@
%.resident.o: %.c; nonstop-gthread-resident $(notdir $*) $@ $(CPPFLAGS) $<
%_test.cc.o: %_test.cc boost.h.gch; $(CXX) $(CPPFLAGS) $(CXXFLAGS) -include boost.h -c $< -o $@
boost.h.gch:; echo '#include <boost/test/unit_test.hpp>' >boost.h && $(CXX) $(CXXFLAGS) boost.h

# PATH, its MODULE unless that is the base, patterns for its SOURCES, more OBJECTS and LINK options.
define rule
all: $1
$1: module = nonstop-gthread$(addprefix -,$2)
$1: $(addsuffix .o,$(wildcard $3)) $4; $$(CXX) $$^ $$(LDLIBS) $5 -o $$@
endef
program = $(eval $(rule))
sample = $(call program,samples/$1/$1,$2,samples/$1/*.c samples/$1/*.cc,,$3)
suite = $(call program,$1.suite,$2,$3 tests/support/*.cc,,$4 -lboost_unit_test_framework)

$(call sample,bank,guardian)
$(call sample,empire_lobby,empire)
$(call sample,message_ports,lwp)
$(call sample,ordering_bug,,-lboost_unit_test_framework)
$(call sample,paper_package)
$(call sample,rex_producer,rex)
$(call sample,rex_timer,rex)
$(call sample,stock,guardian,-no-pie)
$(call sample,three_ways,syncrun)
$(call sample,tour)
$(call program,$(personality)/rex/old_client,rex,$(personality)/rex/old_client.c)
$(call program,samples/resident_passes/resident_passes,resident,samples/resident_passes/host.c,\
  samples/resident_passes/flag.resident.o)
$(call program,samples/resident_shell/resident_shell,resident,samples/resident_shell/shell.cc,\
  samples/resident_shell/echo.resident.o samples/resident_shell/sum.resident.o)
$(personality)/rex/old_client.c.o: CFLAGS += -std=gnu89

$(call suite,samples,guardian,$(patsubst %,tests/samples/%/*.cc,bank paper_package stock tour)\
  $(personality)/guardian/scenario.cc)
$(call suite,primitives,,tests/gthread/calls_test.cc tests/gthread/stacks_test.cc)
$(call suite,threads,,$(addprefix $(package)/core/,scheduling_test.cc time_test.cc c_client.c))
$(call suite,sync,,$(package)/sync/sync_test.cc)
$(call suite,cpp,,$(package)/cpp/cpp_test.cc)
$(call suite,cores,,$(package)/cores/cores_test.cc)
$(call suite,io,,$(package)/io/io_test.cc $(package)/io/cpp_test.cc)
$(call suite,lwp,lwp,$(personality)/lwp/exec_test.cc $(personality)/lwp/lwp_test.cc)
$(call suite,syncrun,syncrun,$(personality)/syncrun/*.c $(personality)/syncrun/*.cc)
$(call suite,rex,rex,$(personality)/rex/*.cc $(personality)/lineage/*.cc)
$(call suite,empire,empire,$(personality)/empire/*.cc $(personality)/lineage/*.cc)
$(call suite,guardian,guardian,$(addprefix $(personality)/guardian/,\
  m*_test.cc threads_test.cc scenario.cc nonstop_c.c tal/tal_test.cc),-no-pie)
