compose: false
