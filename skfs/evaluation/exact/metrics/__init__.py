"""From responses known within bounds to scores known within bounds."""
