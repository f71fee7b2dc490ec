"""The request pipeline: routing an interaction, submitting its action and sending the reply."""
