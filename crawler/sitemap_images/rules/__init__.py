"""Tables: how platforms spell sizes, and the words for sizes, actions and parameters."""
