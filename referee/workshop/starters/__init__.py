"""What `referee bot new` and `referee game new` write."""
