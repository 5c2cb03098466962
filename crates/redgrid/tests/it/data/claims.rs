use std::time::Duration;

use redgrid::prelude::*;
use redgrid::{ErrorKind, Result};
use redgrid_testkit::{Action, eventually_async, in_time};

use super::queues::cancel_under_way;
use crate::support::{AMPLE, assert_says, config, connect, direct, proxied};

#[tokio::test]
async fn a_claim_is_renewed_until_it_is_acknowledged() -> Result<()> {
    let (server, grid) = direct().await;
    let queue = grid.queue::<u32>("q");
    queue.push(&7).await?;
    let claim = queue.claim_with_lease(secs(3)).await?;
    assert!(queue.claim().timeout(secs(4)).await?.is_none() && claim.is_held());
    claim.ack().await?;
    assert_eq!(server.cli(["DBSIZE"]), "0");
    assert_says(&queue.claim_with_lease(Duration::ZERO).await.unwrap_err(), "a lease must be");
    Ok(())
}

#[tokio::test]
async fn a_cut_off_holder_is_told_and_its_element_goes_to_another() -> Result<()> {
    let (server, proxy, grid) = proxied(|config| config).await;
    let rival = connect(config(server.url())).await.queue::<u32>("q");
    rival.push(&7).await?;
    let first = grid.queue::<u32>("q").claim_with_lease(millis(300)).await?;
    proxy.stall_all();
    let second = in_time("the second claim", rival.claim()).await?;
    assert!(*second == 7 && !first.is_held());
    assert_says(&first.lost().await, "another consumer may get it");

    proxy.heal();
    assert_eq!(first.ack().await.unwrap_err().kind(), ErrorKind::LockLost);
    second.ack().await?;
    assert_eq!(server.cli(["DBSIZE"]), "0");
    Ok(())
}

#[tokio::test]
async fn dropped_and_cancelled_claims_are_back_by_shutdown() -> Result<()> {
    let (server, proxy, grid) = proxied(|config| config).await;
    let queue = grid.queue::<u32>("q");
    queue.extend(&[1, 2]).await?;
    drop(queue.claim().await?);
    eventually_async("the return", async || queue.get_all().await.unwrap() == [1, 2]).await;

    cancel_under_way(&proxy, &grid, "EVALSHA", queue.claim()).await;
    assert_eq!(server.cli(["LLEN", "q"]), "1");
    let (report, ()) = tokio::join!(biased; grid.shutdown(AMPLE), async { proxy.release_replies() });
    assert!(report.is_clean());
    assert_eq!((server.cli(["LRANGE", "q", "0", "-1"]), server.cli(["DBSIZE"])), ("1\n2".into(), "1".into()));
    Ok(())
}

#[tokio::test]
async fn a_lost_reply_or_a_bad_element_costs_no_element() -> Result<()> {
    let (server, proxy, grid) = proxied(|config| config).await;
    let queue = grid.queue::<u32>("q");
    server.cli(["RPUSH", "q", "junk", "1", "2"]);
    assert_eq!(queue.claim().await.unwrap_err().kind(), ErrorKind::Decode);
    let lost = proxy.once("EVALSHA", Action::LoseReply);
    let claim = queue.claim().await?;
    assert_eq!((*claim, lost.fired(), queue.claimed().await?), (1, true, 1));
    assert_eq!(server.cli(["LRANGE", "q", "0", "-1"]), "2\njunk");
    claim.ack().await
}
