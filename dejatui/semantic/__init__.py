"""Search by meaning: choosing a model, embedding the conversation, and comparing a query with it."""
