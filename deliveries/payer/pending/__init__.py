"""Admissions that a pause left unfinished. Release staff classify them here.

The actions that let one go on during the pause are in `cutover.recovery`.
"""
