"""The name under which the report and the workbook know an answer."""

from lucrum.core.answer import Answer as Result

__all__ = ["Result"]
