"""The one API of every front end and of the lab."""

from deixis.assistant.conversation import Conversation
from deixis.assistant.shared import Assistant
from deixis.reply import Choice, Grid, Outcome, Progress, Reply, Step

__all__ = ["Assistant", "Choice", "Conversation", "Grid", "Outcome", "Progress", "Reply", "Step"]
