from workbench.locale import catalogues

source = catalogues.marked()
for path in catalogues.paths():
    catalogue = catalogues.update(path, source)
    waiting = [each for each in catalogue if each.id and (each.fuzzy or not any(each.string or ""))]
    print(f"{path}: {len(waiting)} of {len(catalogue)} texts are not translated.")
    for message, faults in catalogue.check():
        print(f"{message.id!r}: {faults[0]}")
