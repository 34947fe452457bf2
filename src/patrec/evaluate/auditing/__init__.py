"""What looks wrong with a data set, before any classifier is trained on it."""

from patrec.columns.finding import Finding, finding_lines
from patrec.evaluate.auditing.examination import Examination, audit, examine

__all__ = ["Examination", "Finding", "audit", "examine", "finding_lines"]
