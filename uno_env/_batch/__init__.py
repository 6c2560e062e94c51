"""Many tables at once, in arrays that compiled code plays. Start at `tables.py`.

The loop in which agents play them is in `_seats/driver.py`.
"""
