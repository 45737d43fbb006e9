package sandbox

// DatabaseURL is what the sandbox prints only if the server is its own.
func (s *Sandbox) DatabaseURL() string { return s.deployment.DatabaseURL }
