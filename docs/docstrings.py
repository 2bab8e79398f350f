"""Keeps docstring entries such as "a, b, c" on one line of the API page.

Griffe splits them, and gives each name the type and default of the first.
"""

import re

import griffe

GROUP = re.compile(r"^(\w+(?:, \**\w+)+)( : .+)?$", re.MULTILINE)
LISTS = (griffe.DocstringSectionParameters, griffe.DocstringSectionAttributes)


class GroupedNames(griffe.Extension):
    def on_object(self, *, obj, **_):
        if obj.docstring is None:
            return
        for line, kind in GROUP.findall(obj.docstring.value):
            first, *others = line.split(", ")
            for section in (one for one in obj.docstring.parsed if isinstance(one, LISTS)):
                section.value = [entry for entry in section.value if entry.name not in others]
                for entry in (one for one in section.value if one.name == first):
                    entry.name = line
                    if not kind:
                        entry.annotation = entry.value = None
