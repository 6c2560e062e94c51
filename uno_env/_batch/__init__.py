"""Many tables at once, and the driver that lets agents play them."""
