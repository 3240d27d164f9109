package referee.kit;

import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.BlockingClientCall;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.List;
import referee.v1.Event;
import referee.v1.Hello;
import referee.v1.PlayRequest;
import referee.v1.PlayResponse;
import referee.v1.Start;
import referee.v1.TableServiceGrpc;
import referee.v1.Turn;

/** The connection to the referee. */
public final class Connection {
  private static final int WARM_UP_ROUNDS = 500;

  private Connection() {}

  /** Plays until the referee closes the stream. */
  public static void run(Player player) throws Exception {
    String address = System.getenv("REFEREE_ADDRESS");
    if (address == null) {
      throw new IllegalStateException(
          "REFEREE_ADDRESS is not set. The referee starts a bot: referee bot check .");
    }
    player.setup();
    warmUp();
    ManagedChannel channel = connect(address);
    try {
      play(player, TableServiceGrpc.newBlockingV2Stub(channel).play());
    } finally {
      channel.shutdownNow();
    }
  }

  private static void play(Player player, BlockingClientCall<PlayRequest, PlayResponse> stream)
      throws InterruptedException, StatusException {
    var hello = Hello.newBuilder().setToken(System.getenv().getOrDefault("REFEREE_TOKEN", ""));
    stream.write(PlayRequest.newBuilder().setHello(hello).build());
    Start match = null;
    for (PlayResponse message = stream.read(); message != null; message = stream.read()) {
      if (message.hasStart()) {
        match = message.getStart();
        player.onStart(match);
      } else if (message.hasTurn()) {
        Turn turn = message.getTurn();
        var answer = PlayRequest.newBuilder().setId(turn.getId());
        stream.write(answer.setAction(player.act(turn, match)).build());
      } else if (message.hasEnd()) {
        player.onEnd(message.getEnd());
      }
    }
  }

  /** A socket address, unlike a target string, is never sent through a proxy. */
  private static ManagedChannel connect(String address) {
    NettyChannelBuilder builder;
    if (address.startsWith("unix:")) {
      var path = UnixDomainSocketAddress.of(address.substring("unix:".length()));
      builder =
          NettyChannelBuilder.forAddress(path, InsecureChannelCredentials.create())
              .channelType(NioDomainSocketChannel.class, UnixDomainSocketAddress.class)
              .withOption(ChannelOption.SO_KEEPALIVE, null); // or Netty warns in every log
    } else {
      int colon = address.lastIndexOf(':');
      int port = Integer.parseInt(address.substring(colon + 1));
      var socket = new InetSocketAddress(address.substring(0, colon), port);
      builder =
          NettyChannelBuilder.forAddress(socket, InsecureChannelCredentials.create())
              .channelType(NioSocketChannel.class, InetSocketAddress.class);
    }
    var daemons = new DefaultThreadFactory("referee", true);
    EventLoopGroup thread = new MultiThreadIoEventLoopGroup(1, daemons, NioIoHandler.newFactory());
    return builder.eventLoopGroup(thread).overrideAuthority("localhost").disableRetry().build();
  }

  /** Loads and compiles the code that a turn needs, which would be charged as think time. */
  private static void warmUp() throws IOException {
    var hand = List.of(354, 352, 152, 151);
    for (int round = 0; round < WARM_UP_ROUNDS; round++) {
      var call = Actions.call(Cards.findGrid(hand, 2).orElse(hand));
      var legal =
          List.of(call, Actions.play(354, 352), Actions.swap(354, 352), Actions.ask(1, "red"));
      var turn = Turn.newBuilder().addAllLegal(legal).addLegal(Actions.pass());
      turn.addEvents(Event.newBuilder().setAction(call).setOutcome("ok"));
      turn.getViewBuilder().addAllHand(hand).addOpenHandsBuilder().addAllCards(hand);
      OpenGame.state(turn.setStateJson("{\"board\": [1, 0.5, true, null, \"x\"]}").build());
      OpenGame.moveValue(Actions.jsonMove(hand));
      var start = Start.newBuilder().putParams("depth", "3");
      start.getOptionsBuilder().setSize(2);
      PlayResponse.parseFrom(PlayResponse.newBuilder().setStart(start).build().toByteArray());
      PlayResponse.parseFrom(PlayResponse.newBuilder().setTurn(turn).build().toByteArray());
      PlayRequest.newBuilder().setId(round).setAction(call).build().toByteArray();
    }
  }
}
