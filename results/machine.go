package results

// Machine says where runs on real servers were made.
type Machine struct {
	OS    string `json:"os"`
	Arch  string `json:"arch"`
	CPU   string `json:"cpu,omitempty"`
	Cores int    `json:"cores"`
	// Server is the Redis server's name and version, such as "redis 7.0.15".
	Server string `json:"server"`
	// TimeScale is what every duration was multiplied by.
	TimeScale float64 `json:"time_scale,omitempty"`
}
