# Each name in lua/aliases.txt becomes a module of one line, which is embedded and installed.

ALIASES     := $(subst .,/,$(shell awk '/^benchlab/ { print "lua/" $$1 }' lua/aliases.txt))
ALIAS_FILES := $(ALIASES:%=$(BUILD)/%.lua)
EMBEDDED    += $(foreach name,$(ALIASES),$(name).lua=$(BUILD)/$(name).lua)

$(BUILD)/embedded.c: $(ALIAS_FILES)

$(BUILD)/lua/%.lua: lua/aliases.txt
	@mkdir -p $(@D)
	@awk '$$1 == "$(subst /,.,$*)" { printf "return (require \"%s\")\n", $$2 }' $< >$@
