"""The page shell and its components: lists, formats, form fields and the stylesheet."""
