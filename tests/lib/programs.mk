# Compiles the programs of tests/mpi into the current folder, for `program` in harness.bash.
sources := $(ROOT)/tests/mpi
warnings := -Wall -Wextra -Werror
c_flags := -O1 -g -std=gnu11 -D_GNU_SOURCE -pthread $(warnings) -I$(ROOT)
headers := $(wildcard $(sources)/*.h $(sources)/*/*.h)
support := $(patsubst $(sources)/%.c,%.o,$(wildcard $(sources)/support/*.c))
link_c = $(PREFIX)/bin/mpicc $(c_flags) -o $@ $(filter %.c %.a,$^) -lm $(EXTRA)
link_fortran = $(PREFIX)/bin/mpifort -g -o $@ $< $(EXTRA)

.SUFFIXES:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

support.a: $(support)
	rm -f $@ && $(AR) rcs $@ $^

$(support): %.o: $(sources)/%.c $(wildcard $(sources)/support/*.h)
	mkdir -p support && $(PREFIX)/bin/mpicc $(c_flags) -c -o $@ $<

$(basename $(notdir $(wildcard $(sources)/*.c))): $(sources)/$$@.c $(headers) support.a
	$(link_c)

$(filter-out support,$(notdir $(patsubst %/,%,$(sort $(dir $(wildcard $(sources)/*/*.c)))))): \
		$$(wildcard $(sources)/$$@/*.c) $(headers) support.a
	$(link_c)

%: $(sources)/%.cpp
	$(PREFIX)/bin/mpicxx -g $(warnings) -o $@ $< $(EXTRA)

%: $(sources)/%.f90
	$(link_fortran) $(warnings)

# mpif.h declares constants that a program need not use, which -Wextra would refuse.
%: $(sources)/%.f
	$(link_fortran) -Wall -Werror
