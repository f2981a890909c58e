package store

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/y"
)

// salvage writes a new index in dir from every sound block of the old one's
// tables, so that one bad byte does not cost all the results.
func (x *index) salvage(dir string) error {
	files, err := os.ReadDir(x.dir)
	if err != nil {
		return err
	}
	if err := x.disk.need(0); err != nil {
		return err
	}
	// Keys keep their versions, so the newest wins whatever the order of the tables.
	db, err := badger.OpenManaged(badgerOptions(dir))
	if err != nil {
		return err
	}
	for _, f := range files {
		if filepath.Ext(f.Name()) == ".sst" && err == nil {
			err = x.salvageTable(db, filepath.Join(x.dir, f.Name()))
		}
	}
	if err = errors.Join(err, db.Close()); err != nil {
		return err
	}
	removeLeftovers(dir)
	return writeSeal(dir)
}

func (x *index) salvageTable(db *badger.DB, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	batch := db.NewManagedWriteBatch()
	defer batch.Cancel()
	for _, at := range tableBlocks(f) {
		if err := x.disk.spend(int(at.size)); err != nil {
			return err
		}
		block, ok := readBlock(f, at, new([]byte)) // the batch keeps its bytes
		if !ok {
			continue
		}
		err := visitBlock(block, func(key []byte, version uint64, value []byte) error {
			if len(value) == 0 { // the store sets no empty value
				return batch.DeleteAt(key, version)
			}
			return batch.SetEntryAt(badger.NewEntry(key, value), version)
		})
		if err != nil {
			return err
		}
	}
	return batch.Flush()
}

// visitBlock reads a checked block: entries, their offsets, and their number. An entry is the length
// that its key shares with the first, the length of the rest, that rest, and Badger's form of the value.
func visitBlock(block []byte, visit func(key []byte, version uint64, value []byte) error) (err error) {
	defer recoverDamage(&err)
	count := int(binary.BigEndian.Uint32(block[len(block)-4:]))
	end := len(block) - 4 - 4*count
	offset := func(i int) int {
		if i == count {
			return end
		}
		return int(binary.NativeEndian.Uint32(block[end+4*i:]))
	}
	var first []byte
	for i := range count {
		entry := block[offset(i):offset(i+1)]
		shared, rest := int(binary.NativeEndian.Uint16(entry)), 4+int(binary.NativeEndian.Uint16(entry[2:]))
		key := slices.Concat(first[:shared], entry[4:rest])
		if i == 0 {
			first = key
		}
		var value y.ValueStruct
		value.Decode(entry[rest:])
		if err := visit(y.ParseKey(key), y.ParseTs(key), value.Value); err != nil {
			return err
		}
	}
	return nil
}
