"""Breaks a working agency on purpose, and then checks that the five promises held.

It drives the product as its users do, through pages and the command line.
See docs/development/drill.md.
"""
