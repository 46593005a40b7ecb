"""The pictures, controls and headlines of the markup."""
