"""The version of the library, and of every package that is made from it."""

VERSION = "1.0.0"
