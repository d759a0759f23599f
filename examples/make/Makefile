# `make` builds the suites, and `make test` runs them. Set ADAPTER to your own; the simulator stands in for it.
SPLC ?= splc
SPEC := ../turnstile/turnstile.spl
ADAPTER ?= $(SPLC) simulate $(SPEC)

# splc leaves a file untouched if it would not change, so it is a stamp that says when the suites were built.
build/suites.stamp: $(SPEC)
	$(SPLC) build $(SPEC) --emit json,html -o build --depfile build/suites.d --depfile-target $@
	touch $@

.PHONY: test clean
test: build/suites.stamp
	$(SPLC) run $(SPEC) --tests build/Smoke.json --junit build/junit.xml -- $(ADAPTER)

clean:
	rm -rf build

-include build/suites.d
