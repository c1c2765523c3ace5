"""Admissions that a pause caught unfinished, as release staff classify and recover them."""
