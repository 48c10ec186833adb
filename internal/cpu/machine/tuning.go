package machine

const ResidentBytes = 256 << 10
