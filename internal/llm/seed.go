package llm

import (
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// chatRequest encodes the parameters for a chat. If the extra body sets a seed, each sample and each attempt gets its
// own, since they would otherwise all be the same reply. A negative seed asks llama.cpp for a random one.
func (s Settings) chatRequest(params any, chat Chat) ([]byte, error) {
	body, err := s.body(params)
	seed := gjson.GetBytes(body, "seed")
	if err != nil || chat.SeedOffset == 0 || seed.Type != gjson.Number || seed.Int() < 0 {
		return body, err
	}
	return sjson.SetBytes(body, "seed", seed.Int()+int64(chat.SeedOffset))
}
