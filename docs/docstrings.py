"""Gives the API page the docstrings that help() shows, with entries such as "a, b, c" on one line.

Griffe reads only the source, where shared entries are bare names. It also splits a line of several names,
and gives each the type and default of the first.
"""

import inspect
import re

import griffe

GROUP = re.compile(r"^(\w+(?:, \**\w+)+)( : .+)?$", re.MULTILINE)
LISTS = (griffe.DocstringSectionParameters, griffe.DocstringSectionAttributes)


class Docstrings(griffe.Extension):
    def on_object(self, *, obj, **_):
        if obj.docstring is None:
            return
        if (
            (obj.is_function or obj.is_class)
            and not obj.name.startswith("_")
            and "---" in obj.docstring.value
        ):
            obj.docstring.value = inspect.getdoc(griffe.dynamic_import(obj.path))
        for line, kind in GROUP.findall(obj.docstring.value):
            first, *others = line.split(", ")
            for section in (one for one in obj.docstring.parsed if isinstance(one, LISTS)):
                section.value = [entry for entry in section.value if entry.name not in others]
                for entry in (one for one in section.value if one.name == first):
                    entry.name = line
                    if not kind:
                        entry.annotation = entry.value = None
