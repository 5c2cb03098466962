use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_break_and_a_reconnect_are_reported_and_a_slow_reader_is_told_what_it_missed() {
    let server = Server::start();
    let grid = connect(&one(&server)).await;
    let (mut events, mut unread, here) = (grid.events(), grid.events(), address(&server));

    server.restart();
    let broke = |event: &Event| matches!(event, Event::Disconnected { server, .. } if *server == here);
    expect_event(&mut events, "the break is reported", broke).await;
    grid.counter("n").get().await.unwrap();
    let is_back = |event: &Event| matches!(event, Event::Connected { server } if *server == here);
    expect_event(&mut events, "the new connection is reported", is_back).await;

    // Each of these sessions spoils its connection, so the next opens another.
    for _ in 0..260 {
        grid.session().raw().execute(cmd("SELECT").arg(1)).await.unwrap();
    }
    assert!(matches!(unread.next().await, Some(Event::Lagged { missed: 6.. })));
}
