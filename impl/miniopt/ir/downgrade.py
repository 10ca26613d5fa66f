"""Prints a module for an older release."""

from miniopt.ir.dialect import Dialect
from miniopt.ir.module import Module
from miniopt.ir.printer import Printer


def print_for(module: Module, dialect: Dialect) -> str:
    return Printer(splats=dialect.splat).module(module)
