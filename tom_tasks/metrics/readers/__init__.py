"""Our reading of a reply: what a careful person would say that the model answered.

A reader is told the options and never which one is right. It returns None if there is no single answer.
"""

from tom_tasks.metrics.readers.labels import read_knowledge, read_label
from tom_tasks.metrics.readers.letters import read_letter
from tom_tasks.metrics.readers.names import read_names
from tom_tasks.metrics.readers.places import read_place
from tom_tasks.metrics.readers.yes_no import read_yes_no

__all__ = ["read_knowledge", "read_label", "read_letter", "read_names", "read_place", "read_yes_no"]
