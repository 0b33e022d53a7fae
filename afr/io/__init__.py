"""Readers and writers of the files that users and steps exchange."""
