"""Our reading of a reply: what a careful person would say that the model answered.

A reader is told the options and never which one is right. It returns None if there is no single answer.
"""
