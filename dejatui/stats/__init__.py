"""A picture of the history: counts, a calendar, and the card and the page that show them."""
