"""Makes a file from one of Guardian's tables."""

def from_table(name, table, out, output = None, **attributes):
    """Runs TABLE.py on the files *.TABLE, to make `output`, which is `name` by default."""
    script = Label("//porting/guardian/table:%s.py" % table)
    rows = Label("//porting/guardian/table:" + table)
    native.genrule(
        name = name,
        srcs = [rows],
        outs = [out],
        cmd = "python3 $(location %s) %s $(SRCS) >$@" % (script, output or name),
        tools = [script],
        **attributes
    )
