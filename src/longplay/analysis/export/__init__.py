"""Results in other programs' formats: tables, chats for fine-tuning, and BALROG's tree."""
