"""What each table holds, and the rule that makes it safe to share."""
