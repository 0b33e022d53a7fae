"""From acoustic features to class posteriors."""
