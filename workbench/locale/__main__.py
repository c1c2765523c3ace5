from workbench.locale import catalogues

source = catalogues.marked()
for path in catalogues.paths():
    catalogue = catalogues.update(path, source)
    waiting = catalogues.untranslated(catalogue)
    print(f"{path}: {len(waiting)} of {len(catalogue)} texts are not translated.")
    for text in waiting:
        print(f"Not translated: {text!r}")
    for text in catalogues.misshapen(catalogue):
        print(f"Its placeholders or tags differ: {text!r}")
