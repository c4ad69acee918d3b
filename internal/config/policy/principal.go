package policy

// Principal is who a request is made for: the owner, or one sender. The zero value is nobody, and has no rights.
type Principal struct {
	owner  bool
	sender string
}

// Owner returns the person who runs Spoor.
func Owner() Principal { return Principal{owner: true} }

// Sender returns someone whom the owner gave a gateway token. Without a name it is nobody.
func Sender(name string) Principal { return Principal{sender: name} }

// SenderOrOwner reads a name from the record or a flag, where the owner has none.
func SenderOrOwner(name string) Principal { return Principal{owner: name == "", sender: name} }

// IsOwner reports whether p is the owner.
func (p Principal) IsOwner() bool { return p.owner }

// IsNobody reports whether p is the zero value.
func (p Principal) IsNobody() bool { return p == Principal{} }

// Name returns a sender's name, and "" for anyone else. It must not decide a right.
func (p Principal) Name() string { return p.sender }
