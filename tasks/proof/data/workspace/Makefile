PATHS := $(shell cat _CoqProject)
SOURCES := $(shell find theories proofs -name '*.v')

ifeq ($(wildcard /etc/ocamlfind.conf),)
export OCAMLFIND_CONF := /dev/null
export OCAMLPATH := /usr/lib/ocaml
endif

all: $(SOURCES:.v=.vo)

%.vo: %.v
	coqc $(PATHS) $<

audit-%: proofs/%.vo theories/%.vo
	@folder=$$(mktemp -d) && \
	echo 'Require Mini.$* Proofs.$*. Definition audited : Mini.$*.statement := Proofs.$*.settled. Print Assumptions audited.' \
	  > $$folder/Audit.v && coqc $(PATHS) $$folder/Audit.v

.depend: $(SOURCES)
	coqdep $(PATHS) $(SOURCES) > $@

clean:
	find . \( -name '*.vo' -o -name '*.vo[ks]' -o -name '*.glob' -o -name '.*.aux' -o -name .depend \) -delete

-include .depend
.PHONY: all clean
