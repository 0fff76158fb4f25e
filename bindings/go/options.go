package weft

import (
	"fmt"
	"math"
	"time"
)

// WorkerOptions configure a [Worker]. A field that is left at zero takes its default.
type WorkerOptions struct {
	// Name is 1 to 127 ASCII letters, digits, '-', '_' and ':'. The default is "worker" and the rank,
	// or "client-" and a number.
	Name string
	// Rank is its place in the group, as in Ptr(0). It defaults to RANK, or else in a dynamic group
	// the lowest that is free.
	Rank *int
	// WorldSize defaults to WORLD_SIZE. With none the group is dynamic, and with no store either the
	// worker is a group of one.
	WorldSize int
	// Client attaches to a group of either kind without being a member of it.
	Client bool
	// StoreHost and StorePort are where the members meet. StoreHost may bring the port with it, as in
	// "node1:29500". They default to WEFT_STORE, or else MASTER_ADDR or 127.0.0.1, and MASTER_PORT.
	StoreHost string
	StorePort int
	// HostsStore says whether this worker serves the store. By default rank 0 does, except under
	// torchrun.
	HostsStore *bool
	// Store is where they meet, in place of those three.
	Store *Store
	// Group keeps apart the groups that share a store.
	Group string
	// Token is the secret that the workers and their store prove to each other, and TokenFile a file
	// that holds it. They default to WEFT_TOKEN and WEFT_TOKEN_FILE. [Worker.Options] leaves Token out.
	Token     Secret
	TokenFile string
	// TLSCertificate, TLSKey and TLSAuthority are PEM files for mutual TLS, which then carries all but
	// shared memory. They default to WEFT_TLS_CERTIFICATE, WEFT_TLS_KEY and WEFT_TLS_AUTHORITY.
	TLSCertificate, TLSKey, TLSAuthority string
	// Insecure lets it listen beyond loopback with neither. It defaults to WEFT_INSECURE.
	Insecure *bool
	// PlainStore says that the store has neither, as PyTorch's cannot. It defaults to
	// WEFT_PLAIN_STORE, or else is true of torchrun's store alone.
	PlainStore *bool
	// Bind is where it listens for TCP, and Advertise what it tells the others to dial: an address, a
	// host name or an interface, with or without a port. They default to WEFT_BIND and WEFT_ADVERTISE,
	// or else the address that reaches the store.
	Bind, Advertise string
	// Port is its one TCP port, or with LastPort the first free one of a range. They default to
	// WEFT_PORT, or else any.
	Port, LastPort int
	// Transports carry calls, and Channels large tensors. Each link uses the best that both ends allow.
	// They default to WEFT_TRANSPORTS and WEFT_CHANNELS.
	Transports, Channels []string
	// DeviceChannels carry tensors from and to devices. They default to WEFT_DEVICE_CHANNELS, or all.
	DeviceChannels []string
	// DeviceMaps are by the name of a peer, which may be this worker. Without one, only tensors on
	// the CPU go there.
	DeviceMaps map[string]DeviceMap
	// Devices are those that tensors may leave from and arrive at. The default is any that is mapped.
	Devices []string
	// Threads is how many native functions, such as operators, may be served at once. The default is
	// 16. It does not limit Go handlers.
	Threads int
	// ComputeThreads is how many threads its kernels may keep busy. The default is the cores that the
	// process may use.
	ComputeThreads int
	// CallTimeout limits a call whose context has no deadline, and JoinTimeout limits Start. They
	// default to one minute and to five. A negative one means no limit.
	CallTimeout, JoinTimeout time.Duration
	// HeartbeatTimeout is how long a peer may be silent before it is dead to this worker. It defaults
	// to WEFT_HEARTBEAT_TIMEOUT, or else ten seconds. A negative one means no limit.
	HeartbeatTimeout time.Duration
	// MaxQueuedCalls and MaxQueuedBytes are how much of its own it lets any one callee have unanswered.
	// They default to 16,384 and 256 MiB. A handler's calls may go to four times as much.
	MaxQueuedCalls, MaxQueuedBytes int
	// OnOverload is what a call does beyond that: "wait" for room until its timeout, which is the
	// default, or "refuse" with [ErrResourceExhausted].
	OnOverload string
	// Metrics says whether it counts and times its calls, as it does by default.
	Metrics *bool
	// Deterministic makes its backwards give the same bits whatever order their messages come in.
	Deterministic bool
	// OnLeak is what Shutdown does about references that are still counted: "warn", which is the
	// default, "error" or "ignore".
	OnLeak string
}

// Ptr returns a pointer to a copy of value, for an option or an argument in which nil means none.
func Ptr[T any](value T) *T { return &value }

// A Secret is a string that fmt, log and the encoding packages do not show.
type Secret string

// Format hides the secret from every verb.
func (s Secret) Format(state fmt.State, _ rune) {
	text, _ := s.MarshalText()
	state.Write(text)
}

// MarshalText hides the secret from encoders.
func (s Secret) MarshalText() ([]byte, error) {
	if s == "" {
		return nil, nil
	}
	return []byte("(hidden)"), nil
}

func (o WorkerOptions) table() (table Dict) {
	set := func(given bool, key string, value any) {
		if given {
			table = append(table, Entry{key, value})
		}
	}
	set(o.Name != "", "name", o.Name)
	set(o.Rank != nil, "rank", o.Rank)
	set(o.WorldSize != 0, "world_size", o.WorldSize)
	set(o.Client, "client", true)
	set(o.Store != nil, "store", (*Opaque)(o.Store))
	set(o.StoreHost != "", "store_host", o.StoreHost)
	set(o.StorePort != 0, "store_port", o.StorePort)
	set(o.HostsStore != nil, "hosts_store", o.HostsStore)
	set(o.Group != "", "group", o.Group)
	set(o.Token != "", "token", string(o.Token))
	set(o.TokenFile != "", "token_file", o.TokenFile)
	set(o.TLSCertificate != "", "tls_certificate", o.TLSCertificate)
	set(o.TLSKey != "", "tls_key", o.TLSKey)
	set(o.TLSAuthority != "", "tls_authority", o.TLSAuthority)
	set(o.Insecure != nil, "insecure", o.Insecure)
	set(o.PlainStore != nil, "plain_store", o.PlainStore)
	set(o.Bind != "", "bind", o.Bind)
	set(o.Advertise != "", "advertise", o.Advertise)
	set(o.Port != 0, "port", o.Port)
	set(o.LastPort != 0, "last_port", o.LastPort)
	set(len(o.Transports) > 0, "transports", o.Transports)
	set(len(o.Channels) > 0, "channels", o.Channels)
	set(len(o.DeviceChannels) > 0, "device_channels", o.DeviceChannels)
	set(len(o.DeviceMaps) > 0, "device_maps", o.DeviceMaps)
	set(len(o.Devices) > 0, "devices", o.Devices)
	set(o.Deterministic, "deterministic", true)
	set(o.OnLeak != "", "on_leak", o.OnLeak)
	set(o.Threads != 0, "threads", o.Threads)
	set(o.ComputeThreads != 0, "compute_threads", o.ComputeThreads)
	set(o.CallTimeout != 0, "call_timeout", toSeconds(o.CallTimeout))
	set(o.JoinTimeout != 0, "join_timeout", toSeconds(o.JoinTimeout))
	set(o.HeartbeatTimeout != 0, "heartbeat_timeout", toSeconds(o.HeartbeatTimeout))
	set(o.MaxQueuedCalls != 0, "max_queued_calls", o.MaxQueuedCalls)
	set(o.MaxQueuedBytes != 0, "max_queued_bytes", o.MaxQueuedBytes)
	set(o.OnOverload != "", "on_overload", o.OnOverload)
	set(o.Metrics != nil, "metrics", o.Metrics)
	// A goroutine waits on a channel instead.
	set(true, "blocks_for_room", false)
	return table
}

func optionsFrom(table map[string]any) WorkerOptions {
	texts := func(key string) (values []string) {
		for _, value := range table[key].([]any) {
			values = append(values, value.(string))
		}
		return values
	}
	text := func(key string) string { value, _ := table[key].(string); return value }
	number := func(key string) int { value, _ := table[key].(int64); return int(value) }
	flag := func(key string) *bool { value, _ := table[key].(bool); return &value }
	o := WorkerOptions{
		Name:           text("name"),
		WorldSize:      number("world_size"),
		StoreHost:      text("store_host"),
		StorePort:      number("store_port"),
		HostsStore:     flag("hosts_store"),
		Group:          text("group"),
		TokenFile:      text("token_file"),
		TLSCertificate: text("tls_certificate"),
		TLSKey:         text("tls_key"),
		TLSAuthority:   text("tls_authority"),
		MaxQueuedCalls: number("max_queued_calls"),
		MaxQueuedBytes: number("max_queued_bytes"),
		OnOverload:     text("on_overload"),
		Metrics:        flag("metrics"),
		Insecure:       flag("insecure"),
		PlainStore:     flag("plain_store"),
		Bind:           text("bind"),
		Advertise:      text("advertise"),
		Port:           number("port"),
		LastPort:       number("last_port"),
		Client:         table["client"].(bool),
		Transports:     texts("transports"),
		Channels:       texts("channels"),
		DeviceChannels: texts("device_channels"),
		DeviceMaps:     deviceMapsFrom(table["device_maps"]),
		Devices:        texts("devices"),
		Deterministic:  table["deterministic"].(bool),
		OnLeak:         text("on_leak"),
		Threads:        number("threads"),
		ComputeThreads: number("compute_threads"),
		CallTimeout:    fromSeconds(table["call_timeout"].(float64)),
		JoinTimeout:    fromSeconds(table["join_timeout"].(float64)),
	}
	o.HeartbeatTimeout = fromSeconds(table["heartbeat_timeout"].(float64))
	if table["rank"] != nil {
		o.Rank = Ptr(number("rank"))
	}
	return o
}

func deviceMapsFrom(value any) map[string]DeviceMap {
	peers := value.(Dict)
	if len(peers) == 0 {
		return nil
	}
	maps := make(map[string]DeviceMap, len(peers))
	for _, peer := range peers {
		devices := DeviceMap{}
		for _, pair := range peer.Value.(Dict) {
			devices[pair.Key.(string)] = pair.Value.(string)
		}
		maps[peer.Key.(string)] = devices
	}
	return maps
}

// For the library, zero is no limit.
func toSeconds(timeout time.Duration) float64 {
	if timeout < 0 {
		return 0
	}
	return timeout.Seconds()
}

func fromSeconds(seconds float64) time.Duration {
	if timeout := durationOf(seconds); timeout > 0 && timeout < longest {
		return timeout
	}
	return -1
}

const longest time.Duration = 1 << 62

func durationOf(seconds float64) time.Duration {
	return time.Duration(math.Min(math.Round(seconds*float64(time.Second)), float64(longest)))
}
