"""The one owner of caps, shares and reserves."""
