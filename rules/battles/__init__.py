"""Battles: choosing the one that a roll is for, projecting their seats, and what moderators review about them."""
