"""The one door to execution: policy, confirmation and the audit log."""
