"""The three checks that `verify` makes: of the seals, of the entries and of the records."""
