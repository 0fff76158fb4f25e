"""The version of the library, and of every package that is made from it."""

VERSION = "0.1.0"
