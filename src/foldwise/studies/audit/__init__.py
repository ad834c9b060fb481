"""Does a model hold at another site? `study.py` runs the audit, and the rest have a job each."""

from foldwise.studies.audit.result import Audit
from foldwise.studies.audit.study import audit
from foldwise.studies.audit.table import audit_of_table

__all__ = ["Audit", "audit", "audit_of_table"]
