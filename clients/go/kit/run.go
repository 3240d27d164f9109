// Package kit connects a bot to the referee over gRPC, and has helpers for cards.
package kit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"bot/kit/pb"
)

// Bot is the functions that play. All but Act may be nil.
// One process plays many matches, one at a time.
type Bot struct {
	// Setup runs once, before hello. Load models here: it is not think time.
	Setup func() error
	// OnStart is told that a match begins. Its time is charged to the first action.
	OnStart func(match *Start)
	// Act answers a turn.
	Act func(turn *Turn, match *Start) *Action
	// OnEnd is told the result.
	OnEnd func(end *End)
}

// Run plays until the referee closes the stream.
func Run(bot Bot) error {
	address := os.Getenv("REFEREE_ADDRESS")
	if address == "" {
		return errors.New("REFEREE_ADDRESS is not set. The referee starts a bot: referee bot check DIR")
	}
	if bot.Setup != nil {
		if err := bot.Setup(); err != nil {
			return err
		}
	}
	connection, err := connect(address)
	if err != nil {
		return err
	}
	defer connection.Close()
	bothWays := &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}
	stream, err := connection.NewStream(context.Background(), bothWays, "/referee.v1.TableService/Play")
	if err != nil {
		return fmt.Errorf("cannot reach the referee at %s: %w", address, err)
	}
	if err := play(bot, stream); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// connect dials for itself, so that proxy variables do not apply and a path is not read as a URL.
func connect(address string) (*grpc.ClientConn, error) {
	network := "tcp"
	if path, found := strings.CutPrefix(address, "unix:"); found {
		network, address = "unix", path
	}
	return grpc.NewClient("passthrough:///localhost",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		}))
}

func play(bot Bot, stream grpc.ClientStream) error {
	var match *Start
	request := &pb.PlayRequest{Hello: &pb.Hello{Token: os.Getenv("REFEREE_TOKEN")}}
	for {
		if request != nil {
			// On io.EOF the stream is over, and RecvMsg says why.
			if err := stream.SendMsg(request); err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			request = nil
		}
		var response pb.PlayResponse
		if err := stream.RecvMsg(&response); err != nil {
			return err
		}
		switch message := response.Message.(type) {
		case *pb.PlayResponse_Start:
			match = message.Start
			if bot.OnStart != nil {
				bot.OnStart(match)
			}
		case *pb.PlayResponse_Turn:
			request = &pb.PlayRequest{Id: message.Turn.Id, Action: bot.Act(message.Turn, match)}
		case *pb.PlayResponse_End:
			if bot.OnEnd != nil {
				bot.OnEnd(message.End)
			}
		}
	}
}
