"""Where bytes come from (`source`) and go to (`targets`)."""
